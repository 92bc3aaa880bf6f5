import httpx
from prometheus_client.parser import text_string_to_metric_families


def read_metrics(port):
    """By name, without the `threadfold_` prefix."""
    families = text_string_to_metric_families(httpx.get(f"http://127.0.0.1:{port}/metrics", verify=False).text)
    return {sample.name.removeprefix("threadfold_"): sample.value for each in families for sample in each.samples}
