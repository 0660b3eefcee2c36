"""`fuse`: reads other libraries' transforms, and runs them as pipelines."""
