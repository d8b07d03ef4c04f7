// A host side is built as one library, so nothing needs exporting.
#pragma once

#define OPBASE_API
#define FMK_FUNC_DEV_VISIBILITY
#define FMK_FUNC_HOST_VISIBILITY
