// Matmul.
#pragma once
