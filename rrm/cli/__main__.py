from rrm.cli import main

main()
