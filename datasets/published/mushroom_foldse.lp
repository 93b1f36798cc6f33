% The FOLD-SE rules in the supplement to the C3G paper.
label("p") :- odor != "n", not ab1, not ab2, not ab3.
label("p") :- spore_print_color = "r".
otherwise("e").

ab1 :- bruises != "f", stalk_root = "c".
ab2 :- bruises != "f", stalk_root = "r".
ab3 :- bruises != "f", gill_spacing != "c".
