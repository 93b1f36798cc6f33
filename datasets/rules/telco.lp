% What can change in a Telco customer's contract, and what it does to the bill.

immutable(gender; `SeniorCitizen`; `Partner`; `Dependents`; tenure; `TotalCharges`).
ordered(`Contract`, ("Month-to-month", "One year", "Two year")).

% The bill follows the services. These prices fit the data's bills to about one dollar.
indirect(`MonthlyCharges`).
price("No", 0).  price("DSL", 25).  price("Fiber optic", 50).
`MonthlyCharges` += New - Old :-
    price(From, Old), price(To, New), From != To, was(`InternetService`) = From, `InternetService` = To.
`MonthlyCharges` += 20 :- changed(`PhoneService`), `PhoneService` = "Yes".
`MonthlyCharges` += -20 :- changed(`PhoneService`), was(`PhoneService`) = "Yes".
`MonthlyCharges` += 5 :- changed(`MultipleLines`), `MultipleLines` = "Yes".
`MonthlyCharges` += -5 :- changed(`MultipleLines`), was(`MultipleLines`) = "Yes".
`MonthlyCharges` += 5 :- changed(`OnlineSecurity`), `OnlineSecurity` = "Yes".
`MonthlyCharges` += -5 :- changed(`OnlineSecurity`), was(`OnlineSecurity`) = "Yes".
`MonthlyCharges` += 5 :- changed(`OnlineBackup`), `OnlineBackup` = "Yes".
`MonthlyCharges` += -5 :- changed(`OnlineBackup`), was(`OnlineBackup`) = "Yes".
`MonthlyCharges` += 5 :- changed(`DeviceProtection`), `DeviceProtection` = "Yes".
`MonthlyCharges` += -5 :- changed(`DeviceProtection`), was(`DeviceProtection`) = "Yes".
`MonthlyCharges` += 5 :- changed(`TechSupport`), `TechSupport` = "Yes".
`MonthlyCharges` += -5 :- changed(`TechSupport`), was(`TechSupport`) = "Yes".
`MonthlyCharges` += 10 :- changed(`StreamingTV`), `StreamingTV` = "Yes".
`MonthlyCharges` += -10 :- changed(`StreamingTV`), was(`StreamingTV`) = "Yes".
`MonthlyCharges` += 10 :- changed(`StreamingMovies`), `StreamingMovies` = "Yes".
`MonthlyCharges` += -10 :- changed(`StreamingMovies`), was(`StreamingMovies`) = "Yes".

% A customer has a phone or internet. Add-ons end with the service that they need.
:- `PhoneService` = "No", `InternetService` = "No".
`MultipleLines` = "No phone service" :- `PhoneService` = "No".
:- `MultipleLines` = "No phone service", `PhoneService` = "Yes".

offline :- `InternetService` = "No".
`OnlineSecurity` = "No internet service" :- offline.
`OnlineBackup` = "No internet service" :- offline.
`DeviceProtection` = "No internet service" :- offline.
`TechSupport` = "No internet service" :- offline.
`StreamingTV` = "No internet service" :- offline.
`StreamingMovies` = "No internet service" :- offline.

% A new connection comes without add-ons. The weight makes ordering or cancelling one cost 1.
ordered((`OnlineSecurity`; `OnlineBackup`; `DeviceProtection`; `TechSupport`; `StreamingTV`; `StreamingMovies`),
    ("No internet service", "No", "Yes")).
weight((`OnlineSecurity`; `OnlineBackup`; `DeviceProtection`; `TechSupport`; `StreamingTV`; `StreamingMovies`), 2).
`OnlineSecurity` >= "No" :- not offline.
`OnlineBackup` >= "No" :- not offline.
`DeviceProtection` >= "No" :- not offline.
`TechSupport` >= "No" :- not offline.
`StreamingTV` >= "No" :- not offline.
`StreamingMovies` >= "No" :- not offline.
