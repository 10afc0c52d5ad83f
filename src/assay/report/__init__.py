"""Pages and charts, shared by reports, notebooks and the Explorer."""
