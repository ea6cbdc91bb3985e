"""Which model produced your data?"""
