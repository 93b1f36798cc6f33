% The RIPPER rules in the supplement to the C3G paper. "acceptable" stands for the classes acc, good and
% vgood.
label("unacc") :- persons = "2".
label("unacc") :- safety = "low".
label("unacc") :- buying = "vhigh", maint = "vhigh".
label("unacc") :- lug_boot = "small", safety = "med", buying = "high".
label("unacc") :- maint = "vhigh", buying = "high".
label("unacc") :- buying = "vhigh", maint = "high".
label("unacc") :- lug_boot = "small", doors = "2", persons = "more".
label("unacc") :- lug_boot = "small", safety = "med", buying = "vhigh".
label("unacc") :- lug_boot = "small", safety = "med", maint = "vhigh".
label("unacc") :- safety = "med", doors = "3", persons = "4", lug_boot = "med".
label("unacc") :- lug_boot = "small", safety = "med", maint = "high", buying = "med".
otherwise("acceptable").
