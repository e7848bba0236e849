# Four generated trainees, in Register's own columns and codes. Nobody here is real.
institution: example-university
register:
  url: http://127.0.0.1:8600/api/v2026.1
  source:
    trainees:   {file: trainees.csv}
    degrees:    {file: degrees.csv}
    placements: {file: placements.csv}
