"""The gateway's upload routes, for the stand-in."""

from tests.support.gateway import refusal

LIMITS = {"max_files": 3, "max_file_size": 1024, "max_total_size": 2048}


def serve_uploads(gateway, limits=LIMITS):
    """Returns the stored bytes by name. As on the gateway, a repeated name overwrites, and deleting needs a thread."""
    stored = {}

    async def upload(request):
        async with request.form() as form:
            name = form["files"].filename
            stored[name] = await form["files"].read()
        path = f"/mnt/user-data/uploads/{name}"
        return {"files": [{"filename": name, "size": len(stored[name]), "virtual_path": path}]}

    async def listing(request):
        return {"files": [{"filename": name} for name in stored]}

    async def stated(request):
        return limits

    async def delete(request):
        _, _, _, thread_id, _, name = request.scope["path"].split("/")
        if thread_id not in gateway.threads or name not in stored:
            return refusal(404)
        del stored[name]
        return {"success": True}

    gateway.on("POST", "/uploads$", upload)
    gateway.on("GET", "/uploads/list$", listing)
    gateway.on("GET", "/uploads/limits$", stated)
    gateway.on("DELETE", "/uploads/", delete)
    return stored
