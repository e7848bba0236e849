# Reads records.xlsx, a workbook as an office keeps one. Its people are generated: nobody in it is real.
institution: example-university
register:
  url: http://127.0.0.1:8600/api/v2026.1
  source:
    trainees:
      file: records.xlsx
      sheet: Cohort 2026
      columns:
        sid: Student No.
        hesa_id: HUSID
        first_names: Forename
        last_name: Surname
        date_of_birth: D.O.B.
        training_route: Route
        itt_qualification_aim: Qualification aim
        course_subject_1: Subject
        course_age_range: Age range
        study_mode: FT/PT
        itt_start_date: Course start
        itt_end_date: Course end
        course_year: Year of study
        fund_code: Student finance?
        funding_method: Bursary
      constants: {itt_aim: 202}
      defaults: {funding_method: 6}
      codes:   # Register's own labels, such as Female and Physics, need no entry
        sex: {F: 10, M: 11}
        nationality: {British: GB}
        itt_qualification_aim: {PGCE: 020}
        course_subject_1: {Maths: 100403, Primary: 100511}
        course_age_range: {5-11: 13914, 11-16: 13918}
        study_mode: {FT: 01, PT: 31}
        fund_code: {Yes: 7, No: 2}
      ignore: [Tutor]
    degrees:
      file: records.xlsx
      sheet: Prior quals
      columns:
        sid: Student No.
        degree_key: Seq
        uk_degree: Degree
        non_uk_degree: Degree
        grade: Class
        institution: University
        graduation_year: Graduated
      codes:
        uk_degree: &types {BA: 051, BSc: 083, MSc: 205}
        non_uk_degree: *types
        grade: {1st: 01, "2:1": 02}
    placements:
      file: records.xlsx
      sheet: School experience
      columns: {sid: Student No., name: School, start_date: From}
