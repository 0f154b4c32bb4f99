"""From a review set to a report. Pure: no store, no network, no Celery."""
