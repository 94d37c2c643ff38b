"""Runs Assay's data-quality jobs as Airflow tasks."""


def get_provider_info() -> dict[str, object]:
    """Describe the provider to Airflow."""
    return {
        "package-name": "airflow-provider-assay",
        "name": "Assay",
        "description": __doc__,
        "operators": [{"integration-name": "Assay", "python-modules": ["assay_provider.operators"]}],
    }
