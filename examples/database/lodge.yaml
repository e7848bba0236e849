# Reads the database in records.sql. The queries only join and filter: the mapping translates.
institution: example-university
register:
  url: http://127.0.0.1:8600/api/v2026.1
  source:
    url: postgres:///student_records
    trainees:
      query: select * from trainee where began < @period_end + 1 and expected_end >= @period_start order by stu_code
      columns:
        sid: stu_code
        hesa_id: husid
        first_names: forenames
        last_name: surname
        date_of_birth: born
        nationality: nation
        training_route: scheme          # one column can give several fields
        itt_qualification_aim: scheme
        course_subject_1: crs_code
        course_age_range: phase
        study_mode: attendance
        itt_start_date: began
        itt_end_date: expected_end
        course_year: stage
        fund_code: home_fees
        funding_method: bursary
      constants: {itt_aim: 202}
      defaults: {funding_method: 6}
      codes:
        sex: {F: Female, M: Male}
        nationality: {UK: GB, "*": "*"}   # the rest are Register's codes already
        training_route: {PGCE: 12, BAQTS: 09}
        itt_qualification_aim: {PGCE: 020, BAQTS: 008}
        course_subject_1: subjects.csv
        course_age_range: {PRI: 13914, SEC: 13918}
        study_mode: {1: Full-time, 2: Part-time}
        fund_code: {t: 7, f: 2}
        funding_method: {PGB: Postgraduate bursary}
    degrees:
      query: select prior_award.* from prior_award join trainee using (stu_code) order by stu_code, seq
      columns:
        sid: stu_code
        degree_key: seq
        uk_degree: award       # Lodge keeps whichever of the two applies
        non_uk_degree: award
        grade: class
        institution: hesa_inst
        graduation_year: conferred
      codes:
        uk_degree: &awards {BA: 051, BSC: 083, MSC: 205}
        non_uk_degree: *awards
        grade: {1: 01, "2:1": 02, "2:2": 03, M: Merit}
    placements:
      query: |
        select stu_code, urn, title, first_day
        from school_experience join school on school.id = school_id
        order by stu_code, first_day
      columns: {sid: stu_code, name: title, start_date: first_day}
