image: docker.io/library/postgres:17-trixie
# The table that the migration creates and the application reads.
table: orders
# The harness's PostgreSQL, which has a database named after each namespace.
database:
  host: postgres.shoal-postgres.svc
  user: app
  password: only-for-lessons
