from irisbench.cli import main

main()
