% What an applicant in the German credit data can do, and what follows from it.

immutable(personal_status; foreign_worker; num_dependents; credit_history; purpose).
increasing(age; residence_since; employment; savings_status).

ordered(employment, ("unemployed", "<1", "1<=X<4", "4<=X<7", ">=7")).
ordered(savings_status, ("no known savings", "<100", "100<=X<500", "500<=X<1000", ">=1000")).

% The data's safest applicants have no checking account at this bank, but closing one is no advice.
:- changed(checking_status), checking_status = "no checking".
:- changed(checking_status), checking_status = "<0".

% A loan of less than half the sum would not serve its purpose.
:- credit_amount < 0.5 * was(credit_amount).

% Who finds work is no longer listed as unemployed, and who buys a home has real estate.
:- changed(employment), job = "unemp/unskilled non res".
:- changed(job), job = "unemp/unskilled non res".
employment >= "<1" :- changed(job).
property_magnitude = "real estate" :- changed(housing), housing = "own".
