"""One panel for each step. Panels never import each other; they meet in the document."""
