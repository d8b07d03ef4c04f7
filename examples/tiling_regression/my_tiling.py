"""Two strategies for DynamicQuant on the 910B, which start from the vendor's and change it.

The vendor fills a core's UB before it starts another core, so a small input uses few of them.
"""

import aicore_emu as ae
from aicore_tilings.dynamic_quant import Params

vendor = ae.find_operator("dynamic_quant").strategies["vendor"]


def all_cores(soc: ae.Chip, params: Params) -> ae.Tiling:
    """Spread the rows over every core."""
    tiling = vendor(soc, params)
    if tiling.template != "b910_multi_row" or not params.rows:
        return tiling
    cores = min(soc.cores, params.rows)
    tail_rows, head_cores = divmod(params.rows, cores)
    load = min(tiling.fields["multiRowNumHeadCore"], tail_rows + 1)
    return tiling.replace(
        block_dim=cores,
        coreNum=cores,
        headCoreNum=head_cores,
        rowPerHeadCore=tail_rows + 1,  # in this template, a tail core takes one fewer
        multiRowNumHeadCore=load,
        multiRowNumTailCore=load,
    )


def all_cores_tidied(soc: ae.Chip, params: Params) -> ae.Tiling:
    """The same, after a tidying with a planted bug: tail cores take one row fewer everywhere.

    When the rows divide evenly, all cores are tail cores, and so each is then a row short.
    """
    tiling = all_cores(soc, params)
    head_rows = tiling.fields["rowPerHeadCore"]
    if tiling.template in ("b910_single_row", "b910_multi_row") or head_rows < 2:
        return tiling
    return tiling.replace(rowPerTailCore=head_rows - 1)
