% The FOLD-SE rules in the supplement to the C3G paper. "acceptable" stands for the classes acc, good and
% vgood.
label("unacc") :- persons = "2".
label("unacc") :- safety = "low".
label("unacc") :- buying = "vhigh", maint = "vhigh".
label("unacc") :- buying != "low", buying != "med", maint = "vhigh".
label("unacc") :- buying = "vhigh", maint = "high".
otherwise("acceptable").
