"""The store on disk: its schema, manifest, chunks and receipts."""
