from ra_capnet_cli.main import main

raise SystemExit(main())
