"""The results of Holger Schultheis and Ankit Singhaniya, "Decision Criteria for Model
Comparison Using the Parametric Bootstrap Cross-Fitting Method".

Each row of Tables 2 to 5 holds the artificial pairs S1 to S6, averaged over NBS and NTS. The
standard errors are left out.
"""

ACCURACY = {
    "estimated": {  # Table 2
        "Bin": (71.46, 66.82, 80.64, 76.94, 81.63, 60.65),
        "Bin-3": (86.86, 68.39, 91.96, 75.89, 76.90, 59.87),
        "Bin-5": (81.56, 68.12, 88.12, 70.65, 73.77, 56.69),
        "Bin-9": (77.42, 63.33, 80.79, 69.13, 69.12, 51.39),
        "E-search-10": (87.73, 68.65, 94.12, 74.19, 66.34, 56.52),
        "E-search-1000": (99.73, 68.97, 96.96, 80.79, 87.80, 63.63),
        "A-search-5": (99.02, 68.75, 93.75, 75.81, 74.61, 57.09),
        "A-search-10": (99.72, 68.91, 96.94, 79.56, 83.34, 60.89),
        "parametric": (100.0, 69.04, 97.16, 79.65, 75.65, 54.40),
        "kernel": (100.0, 69.00, 96.46, 74.92, 83.13, 60.82),
        "k-NN": (98.98, 67.42, 96.65, 79.87, 87.74, 76.12),
        "vicinity": (95.00, 68.26, 96.42, 79.57, 86.66, 71.55),
    },
    "single": {  # Table 4
        "Bin": (58.58, 67.70, 71.09, 62.20, 81.86, 61.13),
        "Bin-3": (68.33, 68.79, 81.13, 60.26, 77.02, 59.57),
        "Bin-5": (65.39, 68.30, 77.56, 58.47, 73.81, 56.61),
        "Bin-9": (63.17, 63.37, 71.01, 57.74, 69.14, 51.36),
        "E-search-10": (69.24, 68.48, 88.89, 65.02, 66.42, 56.11),
        "E-search-1000": (74.85, 68.96, 89.48, 68.85, 87.94, 63.13),
        "A-search-5": (74.38, 68.70, 88.98, 68.35, 86.71, 56.79),
        "A-search-10": (74.64, 68.74, 89.36, 68.70, 87.90, 60.79),
        "parametric": (50.14, 50.04, 64.53, 53.45, 51.49, 50.36),
        "kernel": (100.0, 69.20, 96.49, 74.80, 83.13, 60.77),
        "k-NN": (98.99, 67.28, 96.67, 79.84, 87.74, 76.05),
        "vicinity": (94.88, 68.37, 96.36, 79.54, 86.66, 71.68),
    },
}
"""Percent correct among decided cases, by the number of boundaries and the classifier."""

RUNTIME = {
    "estimated": {  # Table 3
        "Bin": (6.1e-6, 7.2e-6, 6.0e-6, 6.5e-6, 5.5e-6, 5.8e-6),
        "Bin-3": (6.8e-6, 8.1e-6, 6.9e-6, 7.2e-6, 6.5e-6, 6.5e-6),
        "Bin-5": (6.9e-6, 8.1e-6, 6.9e-6, 7.0e-6, 6.4e-6, 6.4e-6),
        "Bin-9": (6.9e-6, 8.0e-6, 6.9e-6, 7.0e-6, 6.4e-6, 6.4e-6),
        "E-search-10": (1.1e-4, 2.2e-5, 1.0e-4, 1.1e-4, 5.1e-5, 1.9e-5),
        "E-search-1000": (1.0, 3.4e-2, 8.9e-1, 9.9e-1, 3.6e-1, 2.5e-3),
        "A-search-5": (5.3e-4, 8.7e-5, 9.2e-5, 9.9e-5, 8.0e-5, 5.4e-5),
        "A-search-10": (1.0e-3, 8.8e-5, 5.2e-4, 5.0e-4, 2.2e-4, 7.2e-5),
        "parametric": (5.0e-6, 5.1e-6, 4.8e-6, 5.3e-6, 5.0e-6, 5.0e-6),
        "kernel": (1.8e-1, 1.1e-1, 1.2e-1, 1.1e-1, 1.1e-1, 1.1e-1),
        "k-NN": (3.7e-3, 3.7e-3, 3.7e-3, 3.7e-3, 3.7e-3, 3.7e-3),
        "vicinity": (2.4e-3, 2.2e-3, 2.3e-3, 2.2e-3, 2.5e-3, 2.5e-3),
    },
    "single": {  # Table 5
        "Bin": (5.7e-6, 6.8e-6, 5.6e-6, 5.9e-6, 5.4e-6, 5.5e-6),
        "Bin-3": (6.5e-6, 7.7e-6, 6.5e-6, 6.7e-6, 6.2e-6, 6.2e-6),
        "Bin-5": (6.4e-6, 7.7e-6, 6.5e-6, 6.7e-6, 6.1e-6, 6.2e-6),
        "Bin-9": (6.4e-6, 7.5e-6, 6.4e-6, 6.7e-6, 6.2e-6, 6.1e-6),
        "E-search-10": (1.9e-5, 1.9e-5, 2.5e-5, 1.7e-5, 1.8e-5, 2.4e-5),
        "E-search-1000": (1.4e-3, 1.8e-3, 1.6e-3, 1.4e-3, 1.5e-3, 1.5e-3),
        "A-search-5": (7.1e-5, 6.6e-5, 2.7e-5, 4.8e-5, 7.2e-5, 5.3e-5),
        "A-search-10": (9.2e-5, 9.8e-5, 1.3e-4, 9.6e-5, 1.1e-4, 7.0e-5),
        "parametric": (5.2e-6, 4.5e-6, 4.9e-6, 5.2e-6, 4.5e-6, 4.9e-6),
        "kernel": (2.0e-1, 1.1e-1, 1.2e-1, 1.1e-1, 1.1e-1, 1.1e-1),
        "k-NN": (3.7e-3, 3.7e-3, 3.7e-3, 3.7e-3, 3.7e-3, 3.7e-3),
        "vicinity": (2.3e-3, 2.1e-3, 2.3e-3, 2.2e-3, 2.4e-3, 2.5e-3),
    },
}
"""Runtime as a share of the slowest cell's, by the number of boundaries and the classifier."""

_BINNING = ("Bin", "Bin-3", "Bin-5", "Bin-9")
_MIDDLING = ("E-search-10", "parametric", "kernel")

RANKING = {
    "memory": {  # section 5.2.2
        "best": ("E-search-1000", "k-NN"),
        "good": ("A-search-5", "A-search-10", "vicinity"),
        "medium": _MIDDLING,
        "worst": _BINNING,
    },
    "grammar": {  # sections 5.2.3 and 5.2.6
        "best": ("E-search-1000", "A-search-10", "k-NN"),
        "good": ("A-search-5", "vicinity"),
        "medium": _MIDDLING,
        "worst": _BINNING,
    },
    "choice": {  # section 5.2.4
        "above chance": ("k-NN",),
        "slightly above": ("E-search-1000", "A-search-10", "parametric", "kernel"),
        "chance": (*_BINNING, "E-search-10", "A-search-5", "vicinity"),
    },
}
"""How the text ranks the classifiers. The paper gives these accuracies only as plots."""

UNDECIDED = {
    "memory": "a few cases, occasionally",
    "grammar": "a few cases, occasionally",
    "choice": "over half in many situations, and over 70% in a substantial fraction",
}
"""How often k-NN could not say."""

VIOLATIONS = {
    "M1-M3": (0, 9, 0, 0),
    "CC-PARSER": (13, 0, 0, 0),
    "LCA-CA": (4, 0, 0, 7),
    "LA-CA": (0, 0, 0, 8),
}
"""Situations, of 27, against hypothesis 1, 2, 3, and 4 or 5 (section 5.2.1). Others had none."""

NESTED = {"memory": 17, "grammar": 2, "choice": 67 - 17 - 2}
"""Nested pairs of distributions. The paper gives the first two numbers, and the total."""
