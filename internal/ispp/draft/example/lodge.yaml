# A council's uploads to an ISPP aggregator. Relative paths start at this file.
# What has been sent is remembered for one aggregator and account, so after a trial start again in a new folder.
ispp:
  url: http://127.0.0.1:8700        # the aggregator; https, except on this machine
  username: Example_Council         # its operator gives you this and a password
  password_file: ispp.password      # or set LODGE_ISPP_PASSWORD
  protocol: rest                    # or soap

  # Keep the parts that you have.
  source:
    childcare:
      file: childcare.csv           # or a workbook; or query:, with source.url
      # columns: {sid: Ref, name: Setting name}   # Lodge's field: your heading
      # defaults: {created: 2024-09-01}           # where the cell is empty, or there is no such column
    services:
      file: services.csv
    # documents: records/           # a folder of ECD and FSD documents, sent as they are
    # ofsted: {file: ofsted.csv, local_authority: Devon}   # Ofsted's file of childcare providers
    # enhancements: {file: enhancements.csv}               # your additions to it, by urn

# schedule: {at: "02:00"}           # a run every night, while `lodge serve` is up
