import pytest


@pytest.fixture(autouse=True)
def no_open_store():
    """MLflow keeps a store open under its URI, and every study's is the same relative one."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from mlflow.tracking._tracking_service.registry import TrackingStoreRegistry

    SqlAlchemyStore._engine_map.clear()
    TrackingStoreRegistry._get_store_with_resolved_uri.cache_clear()
