# Lodge's settings. Relative paths start at this file, and any single value can be set in the
# environment instead: register.url is LODGE_REGISTER_URL.

# What has been submitted is kept under this name, so settle it before the first real run.
institution: my-university

# With neither of these, Lodge runs its own PostgreSQL and Temporal under data_dir.
# database: {url: "postgres://lodge@db.example.org/lodge?sslmode=verify-full"}
# temporal: {address: "temporal.example.org:7233", namespace: default}
data_dir: .lodge

# With these and `lodge serve` up, Lodge runs every night and says when it needs a person.
# schedule: {at: "02:00"}
# notify:
#   smtp: {url: "smtp://mail.example.org", from: lodge@example.org, to: returns@example.org}

register:
  # This is `lodge sandbox`, a stand-in for Register on this machine. For the real thing, give
  # DfE's address and token, and a new data_dir.
  url: http://127.0.0.1:8600/api/v2026.1
  token_file: register.token
  rate_limit: 100   # requests a minute

  source:
