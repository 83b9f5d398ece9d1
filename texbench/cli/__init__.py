"""The command line. Each command imports its heavy libraries itself, so that ``--help`` is instant."""

import atexit
import gc
import os
import sys
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from texbench import registry
from texbench.cli import build, cache, check, external, listing, models, publishing, reproduce, run, show
from texbench.cli.output import explain, say
from texbench.errors import TexbenchError
from texbench.specs import CommandSpec

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.run)
app.command("train")(models.train)
app.command("predict")(models.predict)
app.command("build", add_help_option=False, context_settings=build.PASS_THROUGH)(build.build)
app.command("list")(listing.list_things)
app.command("show")(show.show)
app.command("check")(check.check)
app.command("splits")(external.splits)
app.command("score")(external.score)
app.command("reproduce")(reproduce.reproduce)
app.command("cache")(cache.cache)
app.add_typer(publishing.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"texbench {version('texbench')}")
        raise typer.Exit


@app.callback()
def _options(
    plugin: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.py", help="Also use what this file offers. May be repeated."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Texture and appearance classification. Try: texbench run lbp --dataset demo"""


def main() -> None:
    """Run the command line, turning a mistake into a message without a traceback."""
    warnings.showwarning = _show_warning
    # Spares the last collections, which would walk all of SciPy and Numba.
    atexit.register(gc.freeze)
    try:
        with redirect_stdout(sys.stderr):
            arguments = _load_plugins(sys.argv[1:])
            _add_plugin_commands()
        app(arguments, prog_name="texbench")
    except SystemExit as ending:
        # Typer turns Ctrl-C into this status.
        if ending.code == 130:
            _stop(130, "Interrupted. Finished work is kept, and the same command goes on from it.")
        raise
    except KeyboardInterrupt:
        _stop(130, "Interrupted.")
    except Exception as error:
        _stop(1, f"Error: {explain(error)}")


def _load_plugins(arguments: list[str]) -> list[str]:
    """Take ``--plugin`` out, wherever it stands: a plugin may add the very command that is to be parsed."""
    rest, words = [], iter(arguments)
    for word in words:
        name, equals, file = word.partition("=")
        if name != "--plugin":
            rest += [word, *words] if word == "--" else [word]
        elif file := file if equals else next(words, ""):
            registry.load_plugin(file)
        else:
            raise TexbenchError("--plugin needs a file, as in: texbench --plugin mine.py list methods")
    return rest


def _add_plugin_commands() -> None:
    own = {command.name for command in (*app.registered_commands, *publishing.app.registered_commands)}
    own |= {group.name for group in publishing.app.registered_groups}
    for spec in registry.commands():
        if spec.name in own:
            warnings.warn(f"A plugin's command '{spec.name}' was left out: texbench has one.", stacklevel=1)
        else:
            _add_lazily(spec)


def _add_lazily(spec: CommandSpec) -> None:
    @app.command(spec.name, help=spec.summary, add_help_option=False, context_settings=build.PASS_THROUGH)
    def forward(context: typer.Context) -> None:
        offered = spec.load()
        own = offered if isinstance(offered, typer.Typer) else typer.Typer(add_completion=False)
        if own is not offered:
            own.command()(offered)
        typer.main.get_command(own).main(context.args, prog_name=f"texbench {spec.name}")


def _stop(status: int, message: str) -> NoReturn:
    sys.stdout.flush()
    say(message)
    # A normal exit would wait for the threads that are still inside a long compiled call.
    os._exit(status)


def _show_warning(message: Warning | str, *_args: Any, **_kwargs: Any) -> None:
    say(f"Warning: {message}")
