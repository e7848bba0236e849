-- A small student-records system, with its own tables and codes. Its people are generated: nobody here is real.

create table person (
    stu_code  text primary key,
    husid     numeric(17),
    forenames text,
    surname   char(30),
    born      date,
    sex       char(1),
    email     text,
    nation    text
);
insert into person values
    ('GEN001', 26100010000000011, 'Amara',  'Okafor',    '2001-03-04', 'F', 'gen001@example.org', 'UK'),
    ('GEN002', 26100010000000029, 'Siân',   'O''Neill',  '1998-11-23', 'F', 'gen002@example.org', 'IE'),
    ('GEN003', 26100010000000037, 'Théo',   'Lefèvre',   '1995-07-01', 'M', 'gen003@example.org', 'FR'),
    ('GEN004', 26100010000000045, 'Daniel', 'Whitfield', '2007-01-12', 'M', 'gen004@example.org', 'UK'),
    ('GEN005', 26100010000000052, 'Priya',  'Nair',      '2006-05-30', 'F', 'gen005@example.org', 'UK');

create table course (crs_code text primary key, department text, scheme text, phase text);
insert into course values
    ('PGCE-PHY', 'EDU', 'PGCE', 'SEC'),
    ('PGCE-MAT', 'EDU', 'PGCE', 'SEC'),
    ('PGCE-PRI', 'EDU', 'PGCE', 'PRI'),
    ('BA-PRI',   'EDU', 'BAQTS', 'PRI'),
    ('LLB',      'LAW', 'LLB',  null);

create table enrolment (
    stu_code     text references person,
    crs_code     text references course,
    attendance   smallint,
    began        timestamptz,
    expected_end date,
    stage        smallint,
    home_fees    boolean,
    bursary      text
);
insert into enrolment values
    ('GEN001', 'PGCE-PHY', 1, '2026-09-07 00:00+01', '2027-06-25', 1, true,  'PGB'),
    ('GEN002', 'PGCE-PRI', 1, '2026-09-07 00:00+01', '2027-06-25', 1, true,  null),
    ('GEN003', 'PGCE-MAT', 2, '2026-09-07 00:00+01', '2028-06-23', 1, false, null),
    ('GEN004', 'BA-PRI',   1, '2026-09-21 00:00+01', '2029-06-22', 1, true,  null),
    ('GEN005', 'LLB',      1, '2026-09-21 00:00+01', '2029-06-22', 1, true,  null);

create table prior_award (
    stu_code text references person,
    seq      smallint,
    award    text,
    subject  text,
    class    text,
    hesa_inst integer,
    country  text,
    conferred date
);
insert into prior_award values
    ('GEN001', 1, 'BSC', 'Physics',     '2:1', 124,  null,     '2022-07-14'),
    ('GEN001', 2, 'MSC', 'Physics',     'M',   112,  null,     '2023-11-30'),
    ('GEN002', 1, 'BA',  'History',     '1',   1,    null,     '2020-07-09'),
    ('GEN003', 1, 'BSC', 'Mathematics', null,  null, 'France', '2017-06-30');

create table school (id integer primary key, urn integer, title text);
insert into school values
    (1, 800001, 'Alder Sample Primary School'),
    (2, 800003, 'Alder Sample High School'),
    (3, 800006, 'Birch Sample Junior School'),
    (4, 800008, 'Birch Sample Academy');

create table school_experience (stu_code text references person, school_id integer references school, first_day date);
insert into school_experience values
    ('GEN001', 2, '2026-10-05'), ('GEN001', 4, '2027-02-01'),
    ('GEN002', 1, '2026-10-05'), ('GEN002', 3, '2027-02-01'),
    ('GEN003', 4, '2026-11-02'),
    ('GEN004', 1, '2027-03-01');

create view trainee as
select person.*, crs_code, scheme, phase, attendance, began, expected_end, stage, home_fees, bursary
from person join enrolment using (stu_code) join course using (crs_code)
where department = 'EDU';
