from tercet.cli.app import main

main()
