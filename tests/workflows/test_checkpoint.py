import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import folthret
from folthret import Checkpoint, FolthretError


@pytest.fixture(scope="module")
def net():
    return folthret.train("iris", steps=300).checkpoint


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("checkpoint") / "net.ckpt"

    def load(content):
        path.write_bytes(content)
        return Checkpoint.load(path)

    return load


def with_member(net, name, change):
    old, buffer = zipfile.ZipFile(io.BytesIO(net.to_bytes())), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as new:
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return buffer.getvalue()


def test_it_comes_back_whole(net, load):
    loaded = load(net.to_bytes())
    assert loaded.state.sha256() == net.state.sha256()
    assert (loaded.progress.steps, loaded.progress.partial.steps) == (300, 76)
    assert (loaded.unpinned, loaded.spec.core_id) == (net.spec, net.spec.core_id)
    assert loaded.to_bytes() == net.to_bytes()


def test_formats_stay_as_they_were_when_rates_change(net, load):
    faster = {"learning": {"eta": 1.0}}
    assert net.spec.changed(**faster).formats != net.spec.formats
    assert load(net.to_bytes()).spec.changed(**faster).formats == net.spec.formats


def test_without_rows_it_predicts_but_does_not_train(net, load):
    bare = load(replace(net, dataset=None).to_bytes())
    assert folthret.predict(bare, [[5.1, 3.5, 1.4, 0.2]]).predictions == ["setosa"]
    with pytest.raises(FolthretError, match="no rows to train on; give some with --data"):
        folthret.train(bare)


def test_a_newer_format_is_refused(net, load):
    with pytest.raises(FolthretError, match=r"format 2.*upgrade folthret"):
        load(with_member(net, "folthret.json", lambda _: json.dumps({"version": 2})))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}], object), "allow_pickle"),
        (np.zeros((2, 2), np.int32), "shape"),
        (np.full((8, 5), 2**30, np.int32), "do not fit in 24 bits"),
    ],
)
def test_foreign_weights_are_refused(net, load, array, cause):
    buffer = io.BytesIO()
    np.save(buffer, array)
    with pytest.raises(FolthretError, match=f"damaged.*{cause}"):
        load(with_member(net, "weights0.npy", lambda _: buffer.getvalue()))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data())
def test_a_cut_file_is_refused(net, load, data):
    content = net.to_bytes()
    with pytest.raises(FolthretError, match=r"cut short|not a checkpoint"):
        load(content[: data.draw(st.integers(0, len(content) - 1))])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data())
def test_a_flipped_bit_never_gives_another_net(net, load, data):
    content = bytearray(net.to_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    try:
        loaded = load(content)
    except FolthretError:
        return
    assert loaded.to_bytes() == net.to_bytes()
