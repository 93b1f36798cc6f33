% The RIPPER rules in the supplement to the C3G paper.
label("p") :- odor = "f".
label("p") :- gill_size = "n", gill_color = "b".
label("p") :- gill_size = "n", odor = "p".
label("p") :- odor = "c".
label("p") :- spore_print_color = "r".
label("p") :- stalk_surface_below_ring = "y", stalk_surface_above_ring = "k".
label("p") :- stalk_color_above_ring = "y".
label("p") :- habitat = "l", cap_color = "w".
otherwise("e").
