"""An invented team, recorded over four years, with a late correction and a dispute."""

SCRIPT = """
begin recorded 2021-03-15;
declare salary one; declare based_in one; declare reports_to one;
assert @"Ana Ruiz" lives_in @Berlin since 2019 source "onboarding/1";
assert @"Ana Ruiz" works_at @Acme from 2020-02;
assert @"Ana Ruiz" job_title "Analyst" from 2020-02;
assert @"Ana Ruiz" salary 5200 from 2020-02;
assert @"Ana Ruiz" reports_to @"Noor Haddad" from 2020-02;
assert @"Noor Haddad" works_at @Acme since 2017;
assert @"Noor Haddad" lives_in @Berlin since 2017;
assert @"Tomas Berg" works_at @Globex since 2018;
assert @Acme based_in @Berlin always;
assert @Globex based_in @Lisbon always;
assert @Berlin part_of @Germany always;
assert @Lisbon part_of @Portugal always;
commit;
begin recorded 2022-05-02;
assert @"Ana Ruiz" salary 6500 from 2022-04;
assert @"Ana Ruiz" likes "bouldering" from 2022;
assert @"Ana Ruiz" likes "coffee" since 2021;
assert @"Ana Ruiz" knows @"Tomas Berg" from 2022-03;
commit;
begin recorded 2024-03-25;
remember "I moved to Lisbon last week." speaker "Ana Ruiz" said 2024-03-25 source "chat/12";
assert @"Ana Ruiz" works_at @Globex from 2024-03;
assert @"Ana Ruiz" job_title "Data lead" from 2024-03;
assert @"Ana Ruiz" reports_to @"Tomas Berg" from 2024-03;
commit;
begin recorded 2024-09-10;
assert @"Ana Ruiz" lives_in @Paris from 2022-09 said 2022-10-01 source "old-mail/7";
correct @"Ana Ruiz" salary 6500 = 6400 because "typo in the letter";
commit;
begin recorded 2025-02-03;
assert @"Tomas Berg" lives_in @Porto since 2020 said 2025-01-10 source "payroll";
assert @"Tomas Berg" lives_in @Lisbon since 2020 said 2025-01-20 source "directory";
commit;
"""
