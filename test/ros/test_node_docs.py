"""The node's reference, the troubleshooting page and config/xtree.yaml are true to the node."""

import re
import runpy
from importlib.util import find_spec
from pathlib import Path

from xtree_ros.ros.parameters import ALL

from helpers.harness import wait_for
from helpers.paths import ROOT
from helpers.scenes import walk

PAGE = (ROOT / "docs/reference/node.md").read_text()
CONFIG = (ROOT / "config/xtree.yaml").read_text()


def rows(heading):
    """Return the first two cells of each row of the table under a heading."""
    section = PAGE.partition(f"# {heading}\n")[2].partition("\n#")[0]
    return dict(re.findall(r"(?m)^\| `(.+?)` \| (.+?) \|", section))


def test_the_generated_parts_are_up_to_date():
    update = runpy.run_path(str(ROOT / "docs/update_parameters.py"))
    assert (update["page"](), update["config"]()) == (PAGE, CONFIG), "run docs/update_parameters.py"


def test_the_page_lists_what_the_node_has(rig, probe):
    node = rig()

    def listed(heading):
        return {name.replace("~", node.name): kind for name, kind in rows(heading).items()}

    def found(query):
        own = re.compile("parameter|rosout|type_description|logger_levels|_state|transition")
        names = query("xtree", node.namespace)
        return {name: re.sub("/(msg|srv)", "", k[0]) for name, k in names if not own.search(name)}

    assert list(node.status())[:-2] == list(rows("Diagnostics"))
    wait_for(lambda: "xtree" in probe.node.get_node_names(), "the node")
    assert found(probe.node.get_publisher_names_and_types_by_node) == listed("Publications")
    assert found(probe.node.get_service_names_and_types_by_node) == listed("Services")
    inputs = found(probe.node.get_subscriber_names_and_types_by_node)
    documented = {n.replace("~", "xtree"): kind for n, kind in rows("Subscriptions").items()}
    del documented["image/compressed"], documented["amcl_pose"]
    if not find_spec("tf2_msgs"):
        del documented["/tf"], documented["/tf_static"]
    assert inputs == {str(Path(node.namespace, name)): kind for name, kind in documented.items()}


def test_the_shipped_file_works_with_every_line_switched_on(rig, tmp_path):
    path = tmp_path / "my parameters.yaml"
    text = re.sub(r"# ([\w./]+: \S+)\n", r"\1\n", CONFIG).replace("./image", "./shipped/image")
    assert set(re.findall(r"(?m)^    (\w+):", text)) == {*ALL, "marker_frame", "fixed_frame"}
    path.write_text(text)
    node, plain = rig("--params-file", str(path), namespace="/shipped"), rig()
    node.stream_until_answered(walk(1)[0])
    names = [name for name in ALL if name != "model_path"]
    assert node.get(*names) == plain.get(*names)
    assert "unknown parameter" not in node.process.log


def test_troubleshooting_quotes_real_messages():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    source = "".join(path.read_text() for path in (ROOT / "xtree_ros").rglob("*.py"))
    quotes = re.findall(r"(?m)^\| `([^`]+)` \|", page)
    assert len(quotes) > 10
    assert [quote for quote in quotes if quote not in source] == []
