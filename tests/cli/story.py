"""A small store with late news and a correction."""

STORY = """
declare salary one;
begin recorded 2021-03-01;
assert @Ana lives_in @Berlin since 2019 source "form";
assert @Ana salary 6500 from 2021-02-15;
assert @Ana works_at @Acme from 2020-02;
assert @"Ben Okri" works_at @Acme from 2021;
assert @Ana attended @PyCon on 2020-05-18;
commit;
begin recorded 2021-04-01; correct @Ana salary 6500 = 6400 because "typo"; commit;
begin recorded 2024-06-01; assert @Ana lives_in @Lisbon from 2024-03-10; commit;
"""
