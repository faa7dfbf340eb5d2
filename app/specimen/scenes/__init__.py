"""What lies behind a photographed document: generated surfaces and the user's photos."""
