from rulepeak.cli import main

main(prog_name="rulepeak")
