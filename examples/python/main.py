"""Creates an order, loads a snapshot, follows the feed, and proves that its copy equals the server."""

import gzip
import hashlib
import json
import os
import time
import uuid
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

TIMEOUT_SECONDS = 60

# The version and JSON of each live order, by id. The content digest is taken over the server's own bytes.
copy = {}


def send(method, path, body=None, accept="application/json"):
    headers = {"Authorization": "Bearer " + os.environ["ORDERFEED_API_KEY"], "Accept": accept}
    request = Request(os.environ["ORDERFEED_URL"] + path, method=method, headers=headers)
    if body is not None:
        request.data = json.dumps(body).encode()
        request.add_header("Content-Type", "application/json")
        request.add_header("Idempotency-Key", str(uuid.uuid4()))
    try:
        return urlopen(request, timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        raise SystemExit(f"{method} {path} answered {error.code}: {error.read().decode()}")


def call(method, path, body=None):
    with send(method, path, body) as response:
        return json.load(response)


def apply(raw):
    order = json.loads(raw)
    if order.get("deleted"):
        copy.pop(order["id"], None)
    else:
        copy[order["id"]] = (order["version"], raw)


def load_snapshot():
    """Fills the copy from an export, and returns the feed cursor at which that was taken."""
    job = call("POST", "/v1/exports", {"format": "jsonl"})
    while job["finishedAt"] is None:
        time.sleep(job["pollAfterSeconds"])
        job = call("GET", "/v1/exports/" + job["id"])
    if job["status"] != "COMPLETED":
        raise SystemExit(f"The export is {job['status']}: {job['error']}")
    for part in job["parts"]:
        # The link is presigned, so it gets no API key.
        with urlopen(part["url"], timeout=TIMEOUT_SECONDS) as response:
            file = response.read()
        if hashlib.sha256(file).hexdigest() != part["sha256"]:
            raise SystemExit(f"{part['file']} did not arrive whole.")
        for line in gzip.decompress(file).splitlines():
            apply(line)
    return job["feedCursor"]


def follow_feed(cursor, until):
    """Applies the events between two cursors. It reads them as lines, from which each order's JSON can be cut unchanged."""
    query = urlencode({"cursor": cursor, "until": until})
    with send("GET", "/v1/changes?" + query, accept="application/x-ndjson") as stream:
        for line in stream:
            message = json.loads(line)
            if message["type"] == "error":
                raise SystemExit(message["message"])
            if message["type"].startswith("order."):
                # `data` is an event's last member.
                _, _, rest = line.partition(b'"data":')
                apply(rest.removesuffix(b"}\n"))


def digest_of(texts):
    """The sum, modulo 2^64, of the first 8 bytes of each text's SHA-256."""
    total = sum(int.from_bytes(hashlib.sha256(text).digest()[:8], "big") for text in texts)
    return f"{total % 2**64:016x}"


def main():
    order = call("POST", "/v1/orders", {
        "email": "ada@example.com",
        "currency": "EUR",
        "items": [{"sku": "A1", "name": "Lantern", "quantity": 2, "unitPrice": "10.00", "tax": "3.80"}],
        "charges": [{"type": "SHIPPING", "amount": "5.00"}],
    })
    print(f"Created {order['id']} for {order['total']} {order['currency']}.")

    cursor = load_snapshot()
    print(f"Loaded {len(copy)} orders.")

    # The snapshot lacks this payment. The feed brings it.
    call("POST", f"/v1/orders/{order['id']}/payments", {"amount": order["total"], "method": "card"})
    head = call("GET", "/v1/order-digest")
    follow_feed(cursor, head["feedCursor"])

    digest = digest_of(f"{order_id}:{version}".encode() for order_id, (version, _) in copy.items())
    content_digest = digest_of(raw for _, raw in copy.values())
    if digest != head["digest"] or content_digest != head["contentDigest"]:
        raise SystemExit("The copy differs from the server.")
    print(f"Verified {len(copy)} orders: digest {digest}, content digest {content_digest}.")


if __name__ == "__main__":
    main()
