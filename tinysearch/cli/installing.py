"""The commands that finish an installation: warm and completion."""

import click

import tinysearch
from tinysearch.cli.options import examples
from tinysearch.cli.output import emit, progress_bar


@click.command(
    short_help="Compile every kernel now.",
    epilog=examples("tinysearch warm", "TINYSEARCH_CACHE_DIR=/opt/kernels tinysearch warm"),
)
def warm() -> None:
    """Compile every kernel and cache it, so that no later run waits. Useful in a container image."""
    with progress_bar("Compiling") as show:
        tinysearch.warm(show)
    emit("Every kernel is compiled.")


@click.command(
    short_help="Print a shell's completion script.",
    epilog=examples(
        'eval "$(tinysearch completion bash)"    # in ~/.bashrc',
        "tinysearch completion fish > ~/.config/fish/completions/tinysearch.fish",
    ),
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes this shell complete commands, options and paths."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "tinysearch", "_TINYSEARCH_COMPLETE", f"{shell}_source")
