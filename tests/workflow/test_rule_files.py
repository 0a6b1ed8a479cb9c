"""Snakemake gives all rule files one namespace, so we keep them apart ourselves."""

import re
from collections import defaultdict

from recallscope.bundle import ROOT
from recallscope.registry import BUILT_IN, PACKAGE, load_experiments
from recallscope.tables.catalogue import declared
from recallscope.twohop.pipeline import STEPS

RULES = ROOT / "workflow" / "rules"
FILES = {path.relative_to(RULES): path.read_text(encoding="utf-8") for path in RULES.rglob("*.smk")}


def definitions(text):
    """Each global name, with the module that it is imported from, if any."""
    found = dict.fromkeys(re.findall(r"^(?:def |    (?=[A-Z_]+ = ))?(\w+)(?: = |\((?=.*\):$))", text, re.M))
    for module, names in re.findall(r"^ *from (\S+) import (\([^)]*\)|.*)", text, re.M):
        found |= {name.split()[-1]: module for name in names.strip("()").split(",") if name.strip()}
    return found


def test_a_global_name_means_one_thing():
    meanings = defaultdict(set)
    for path, text in FILES.items():
        for name, module in definitions(text).items():
            meanings[name].add(module or path)
    assert {"S", "out", "ANSWERS"} < set(meanings)
    assert {name: each for name, each in meanings.items() if len(each) > 1} == {}


def test_a_rule_file_reads_only_its_own_names_and_the_common_ones():
    everyones = {name for text in FILES.values() for name in definitions(text) if name.isupper()}
    for path, text in FILES.items():
        # The summary spans the studies.
        commons = [
            p for p in FILES if p.stem == "common" and (p.parent in path.parents or "summary" in path.parts)
        ]
        known = {name for each in (path, *commons) for name in definitions(FILES[each])}
        code = re.sub(r"#.*", "", text)
        assert set(re.findall(r"(?<![\w.])[A-Z][A-Z_]*\b", code)) & everyones - known == set(), path


def test_the_pipeline_runs_the_rules_own_scripts():
    for name, step in STEPS.items():
        script = step.__module__.removeprefix("recallscope.").replace(".", "/")
        rule = rf'rule {name}:\n(    .*\n)+?    script:\n +f"{{PACKAGE}}/{script}.py"'
        assert any(re.search(rule, text) for text in FILES.values()), name


def test_every_final_table_and_caption_belongs_to_an_experiment():
    experiments = load_experiments()
    final = {table.name for path, table in declared().items() if path.startswith("tables/")}
    assert final - {name for each in experiments for name in each.final_tables} == {
        "claims",
        "claim_tests",
        "fates",
    }
    assert set(PACKAGE.rglob("*.rst")) == {
        each.caption(name) for each in experiments for name in each.figures
    }
    assert {PACKAGE / folder for folder in BUILT_IN} == {
        file.parent for file in PACKAGE.glob("[a-z]*/**/experiment.py")
    } - {PACKAGE / "report"}
