from ogive.cli import main

main(prog_name="ogive")
