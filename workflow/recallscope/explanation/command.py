"""`recallscope explain`. Nothing heavy is imported until it runs, so that `--help` is quick."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a Hugging Face id or a folder")
    parser.add_argument("subject", help="such as 'Eiffel Tower'")
    parser.add_argument("relation1", help="such as 'country'")
    parser.add_argument("bridge", help="such as 'France'")
    parser.add_argument("relation2", help="such as 'capital'")
    parser.add_argument("answer", help="such as 'Paris'")
    parser.add_argument(
        "--question", help="the two-hop question; by default it is written from the relations"
    )
    parser.add_argument(
        "--donor",
        nargs=3,
        metavar=("SUBJECT", "BRIDGE", "ANSWER"),
        help="another chain with the same relations; by default one is sought in the demo's graph",
    )
    for part in ("bridge", "answer"):
        parser.add_argument(
            f"--{part}-alias", action="append", default=[], metavar="NAME", help="may be repeated"
        )
    parser.add_argument("--factor", type=float, default=2.0, help="what enhancing multiplies by (default: 2)")
    parser.add_argument(
        "--skip-layer",
        action="append",
        default=[],
        type=int,
        metavar="N",
        help="choose no neurons in this layer",
    )
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--device", default="auto", help="cpu, cuda, cuda:N or auto (the default)")
    parser.add_argument("--page", metavar="FILE", help="also save the chain's page, as HTML")


def main(arguments: Namespace) -> None:
    from recallscope.explanation.measure import explain
    from recallscope.model.batching import reuse_freed_memory

    reuse_freed_memory()
    names = "model subject relation1 bridge relation2 answer question donor factor dtype device"
    explanation = explain(
        **{name: getattr(arguments, name) for name in names.split()},
        bridge_aliases=arguments.bridge_alias,
        answer_aliases=arguments.answer_alias,
        skip_layers=arguments.skip_layer,
    )
    print(explanation)
    if arguments.page:
        explanation.save_page(arguments.page)
        print(f"\nThe page is at {arguments.page}")
