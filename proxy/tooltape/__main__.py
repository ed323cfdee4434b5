from tooltape.cli import main

main()
