    # These files are generated examples: nobody in them is real. Each table can be a CSV file,
    # a sheet ({file: records.xlsx, sheet: Students}) or a query ({query: "select ..."}).
    # `lodge init --from FILE`, in an empty folder, drafts these settings from your own export.
    # url: postgres://reader@records.example.org/students?sslmode=verify-full   # for queries
    trainees:
      file: trainees.csv
      # columns: {sid: Student No, last_name: Surname}   # Register's field: your heading
      # codes:                                           # your code: Register's code or label
      #   sex: {F: Female, M: Male}
      #   course_subject_1: subjects.csv                 # or a file with from and to columns
      # constants: {itt_aim: "202"}                      # in every row
      # defaults: {study_mode: "01"}                     # where the cell is empty
      # ignore: [Tutor]
    degrees: {file: degrees.csv}
    placements: {file: placements.csv}
