# What the provider's tests and type check need. `make airflow` installs it.
channels: [conda-forge]
dependencies:
  - python=3.12
  - apache-airflow-core=3.1
  - sqlalchemy<2.1 # Airflow 3.1 does not start with later ones
  - flit-core
  - pip
  - psycopg
  - pytest
