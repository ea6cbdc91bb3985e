"""The classifiers of Schultheis and Singhaniya, with the settings of their Table 1."""

from .binning import Bin
from .direct import KNN, Kernel, Vicinity
from .parametric import Parametric
from .rule import Rule
from .search import AdaptiveSearch, EquidistantSearch


def paper(single_boundary: bool = False) -> dict[str, Rule]:
    """The paper's twelve classifiers, by its names and in its order.

    Parameters
    ----------
    single_boundary : bool, default False
        Restrict the nine boundary methods to one cut, as in its Tables 4 and 5.

    Examples
    --------
    >>> pb.classifiers.paper()["k-NN"]
    KNN(k=10)
    """
    return {
        "Bin": Bin(single_boundary=single_boundary),
        "Bin-3": Bin(3, single_boundary=single_boundary),
        "Bin-5": Bin(5, single_boundary=single_boundary),
        "Bin-9": Bin(9, single_boundary=single_boundary),
        "E-search-10": EquidistantSearch(10, single_boundary=single_boundary),
        "E-search-1000": EquidistantSearch(1000, single_boundary=single_boundary),
        "A-search-5": AdaptiveSearch(5, single_boundary=single_boundary),
        "A-search-10": AdaptiveSearch(10, single_boundary=single_boundary),
        "parametric": Parametric(single_boundary=single_boundary),
        "kernel": Kernel(),
        "k-NN": KNN(10),
        "vicinity": Vicinity(0.02),
    }
