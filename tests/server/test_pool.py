import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

from kgmem import Memory
from kgmem.server.pool import Pool


def test_many_collections_keep_few_open(tmp_path, embedder):
    pool, lent = Pool(tmp_path, embedder=embedder, most=2), weakref.WeakSet()
    for number in range(6):
        with pool.lend(f"c{number}") as memory:
            memory.query("assert @a likes $n", n=number)
            lent.add(memory)
    gc.collect()
    assert {memory.collection for memory in lent} == {"c4", "c5"}
    with pool.lend("c0") as memory:
        assert memory.query("find @a likes ?n").rows == [{"n": 0}]
    pool.close()


def test_a_collection_in_use_is_not_pushed_out(tmp_path, embedder):
    pool = Pool(tmp_path, embedder=embedder, most=1)
    with pool.lend("busy") as first:
        with pool.lend("other"):
            pass
        with pool.lend("busy") as second:
            assert second is first


def test_any_text_names_a_collection_inside_the_store(client, memory):
    names = ["../out", "a/b", "A", "a", "名前"]
    for name in names:
        client.post("/api/query", json={"query": "assert @a likes $n", "params": {"n": name}, "collection": name})
    assert client.get("/api/collections").json()["collections"] == sorted(names)
    assert [path.name for path in memory.path.parent.iterdir()] == ["store"]


def test_clients_and_another_writer_lose_nothing_and_cross_no_collection(client, memory):
    def write(number):
        body = {"query": "assert @a likes $n", "params": {"n": number}, "collection": f"c{number % 3}"}
        if number % 5:
            client.post("/api/query", json=body).raise_for_status()
        else:
            with Memory(memory.path, body["collection"]) as beside:
                beside.query(body["query"], n=number)

    with ThreadPoolExecutor(8) as clients:
        list(clients.map(write, range(45)))
    for own in range(3):
        rows = client.post(f"/api/query?collection=c{own}", json={"query": "find @a likes ?n"}).json()["rows"]
        assert sorted(row["n"] for row in rows) == list(range(own, 45, 3))
