"""Work other than training, each piece of which makes a folder of tables and pictures."""
