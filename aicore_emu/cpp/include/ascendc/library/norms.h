// Reductions, normalisations and changes of layout.
#pragma once
