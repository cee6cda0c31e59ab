from ogive.cli import main

main()
