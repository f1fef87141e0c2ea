"""Start-up, the main window, its menus and its status line."""
