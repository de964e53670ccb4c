"""From an LTL requirement to a learned policy, a shield, and a probability that can be trusted.

The public names are listed in __init__.pyi and imported when first used, so that importing the package is instant and
a saved policy runs without Spot.
"""

import lazy_loader

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("deep", "testing")]  # these two need extras
