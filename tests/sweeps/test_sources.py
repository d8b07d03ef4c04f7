import shutil
from pathlib import Path

import pytest

import aicore_emu as ae
from aicore_emu.sweeps.edges import find_edges, thresholds
from support.sweeps import EXAMPLE, QUICK, rows

SHAPES = [[16, 7168], [12288, 4096]]


def sweep_of(cli, text, name="list.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return cli(f"{QUICK} --shapes {name}")


@pytest.mark.parametrize(
    "text",
    [
        "16,7168\n12288,4096",
        "16x7168  # decode\n\n12288 X 4096\n",
        "[16, 7168]\ntorch.Size([12288, 4096])\n",
        "\ufeffShapes of my model\r\n\r\n16;7168;;\r\n;;;\r\n12288;4096;;\r\n",
        "16\t7,168\r12,288\t4,096\r",
        '16,"7,168"\n"12,288","4,096"\n',
        "16.0,7168.0\n12288.0,4096.0\n",
        "1.6E+01,7168\n1.2288E+04,4.096E+03\n",
        ",16,7168\n,12288,4096\n",
        "16,7168\n\t12288,4096\n",
        "\uff11\uff16\uff0c7168\n\uff0812288\uff0c4096\uff09\n",
        "name,shape\na,16\uff0c7168\nb,12288\uff0c4096\n",
        "SHAPE\n16,7168\n12288,4096\n",
        'Exported today,\n\nId,Shape\n1,"16,7168"\n,\nId,Shape\n2,12288x4096\n',
        "sep=;\nHidden Size;Tokens\n7.168;16\n4.096;12.288\n",
        "```\nname,rows,cols\na,16,7168\nb,12288,4096\nTotal,12304,11264\n```\n",
        'name,shape\n#1,"(16, 7168)"\n#2,12288x4096\n',
        'name,shape\n#a,"[16, 7168]"\nsum,12288x4096\n',
        "16,7168\nshape\n12288,4096\n",
        "16,7168\n# tokens, hidden\n12288,4096\n",
        "### Decode\n16,7168 ## first\n12288,4096\n",
        "dim0|dim1|dim2\n16|7168|\n12288|4096|\n",
        "形状表\ntokens,hidden\n16,7168\n12288,4096\n".encode("gbk"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(cli, text):
    assert sweep_of(cli, text).status == 0
    assert [row["params"] for row in rows()] == [{"shape": shape} for shape in SHAPES]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("16,7168\n12,abc\n", "line 2: shape must be"),
        ("16,7168\n#DIV/0!,4096\n", "line 2: shape must be"),
        ("16,7168\n16,#SPILL!\n", "line 2: shape must be"),
        ("16,7168\n16,#####\n", "line 2: shape must be"),
        ("rows,cols\n1,2\nrows,cols,dtype\n3,4,bf16\n", "line 2: a shape above the header"),
        ('shape,note\n4x64,"wide\n8x64,tall\n', "line 2: the file ends inside a cell"),
        ("dim0,dim1,dim2\n4,,64\n", "line 2: dim1 is empty"),
        ("16,-1\n", "line 1: shape must be"),
        ("5,120 x 11,264\n", "in two ways"),
        ("12 288, 7 168\n", "in two ways"),
        ("4,480,4100\n,480,4100\n", "line 2: it starts in another column"),
        ("4\t480\t4100\n\t480\t4100\n", "line 2: it starts in another column"),
        ("shape,dtype\n16,7168,fp16\n", "line 2: 3 cells under 2 columns"),
        ("shape,dtype\n16x64,fp17\n", "line 2: dtype"),
        ("shape,dtype\n,fp16\n", "no shape"),
        ("shape,symetric\n16x64,no\n", "did you mean symmetric?"),
        ("tokens;hidden\n4.000;64\n", "may be 4 or 4000"),
        ("shape;dst_type_max\n4x64;1.000\n", "line 2: dst_type_max is 1.000, which reads two ways"),
        ("shape\tdst_type_max\n4x64\t1,500\n", "write 1500 or 1.5000"),
        ("heads,tokens,hidden\n8,4,64\n", "is the column heads a dim?"),
        ("run,depth,breadth\n1,4,64\n", "name them dim0"),
        ("shape,soc\n16x64,Ascend1\n", "line 2"),
        ("name,shape\ndécodé,16x64\n".encode("cp1252"), "not UTF-8"),
        ("16,64\n".encode("utf-16"), "UTF-16"),
        ("Just a title\n", "holds no shapes"),
    ],
)
def test_an_unclear_list_is_refused_with_its_cause(cli, text, cause):
    outcome = sweep_of(cli, text)
    assert outcome.status == 2
    assert cause in outcome.err
    assert [path.name for path in Path().iterdir()] == ["list.csv"]


def test_columns_give_options_and_chips_and_flags_go_before_them(cli):
    text = "Layer;Shape;DType;Smooth;Mode;SoC\nup;4,64;BF16;TRUE;PerToken;910b3\n;4,64;;;;\n"
    sweep_of(cli, text)
    first, second = rows()
    assert first["params"] == {"shape": [4, 64], "dtype": "bfloat16", "smooth": True}
    assert (first["label"], first["soc"], first["cores"]) == ("up", "Ascend910B3", 40)
    assert (second["params"], second["soc"]) == ({"shape": [4, 64]}, "Ascend910B1")

    cli(f"{QUICK} --shapes list.csv --dtype fp16 --soc 310P3")
    assert rows()[0]["params"] == {"shape": [4, 64], "smooth": True}
    assert rows()[0]["cores"] == 8


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("end,step\n1.125,1", 1.125),
        ("end;step\n12,5;1", 12.5),
        ("end;step\n1.5000;1", 1.5),
        ("end;step\n1 500;1", 1500),
        ("end;step\n1.500.000;1", 1500000),
    ],
)
def test_a_number_that_reads_only_one_way_is_taken(cli, text, end):
    Path("list.csv").write_text(text)
    cli("sweep arange --shapes list.csv --depth tiling -j 1 --out out.jsonl")
    assert rows()[0]["params"]["end"] == end


def test_the_columns_of_a_matmul_go_by_name(cli):
    Path("list.csv").write_text("M,N,K\n1,2,3\n")
    cli("sweep quant_matmul --shapes list.csv --depth tiling -j 1 --out out.jsonl")
    assert rows()[0]["params"] == {"shape": [1, 3, 2]}


@pytest.mark.parametrize("header", ["Name,Type,", "Op Name,OP Type,"])
def test_a_profile_gives_each_distinct_call(cli, header):
    sweep_of(cli, (EXAMPLE / "kernel_details.csv").read_text().replace("Name,Type,", header))
    moe = {"dst_dtype": "int4", "symmetric": False, "smooth": True, "groups": 8}
    assert [(row["params"], row["calls"]) for row in rows()] == [
        ({"shape": [1, 512, 4096], "dtype": "bfloat16"}, 2),
        ({"shape": [512, 2048], **moe}, 1),
    ]


def test_a_profile_serves_each_operator_that_it_holds(cli):
    shutil.copy(EXAMPLE / "kernel_details.csv", ".")
    flags = "--shapes kernel_details.csv --depth tiling -j 1 --out out.jsonl"
    assert "no call of arange; it has DynamicQuant" in cli(f"sweep arange {flags}").refusal
    cli(f"sweep quant_matmul {flags}")
    ((params, ok),) = [(row["params"], row["ok"]) for row in rows()]
    assert (params["shape"], params["weight_format"], ok) == ([512, 4096, 6144], "NZ", True)
    assert (params["pertoken_scale"], params["scale_dtype"]) == (True, "bfloat16")


@pytest.mark.parametrize(
    "text",
    [
        "Name,Type,Duration(us)\na,DynamicQuant,3\n",
        "Type,Input Shapes,Input Data Types\nDynamicQuant,N/A,N/A\n",
    ],
)
def test_a_profile_without_shapes_says_how_to_get_them(cli, text):
    assert "with shapes recorded" in sweep_of(cli, text).refusal


def test_presets_are_layer_inputs_by_token_count(cli):
    cli(f"{QUICK} --shapes LLaMA3-8B --tokens 1,512")
    shapes = [row["params"]["shape"] for row in rows()]
    assert shapes == [[1, 4096], [512, 4096], [1, 14336], [512, 14336]]
    assert [row["label"] for row in rows()] == 2 * ["llama3-8b qkv"] + 2 * ["llama3-8b down"]
    assert "did you mean llama3-8b?" in cli(f"{QUICK} --shapes llama-3-8b").refusal
    assert "--tokens" in cli(f"{QUICK} --shapes presets --tokens 4,096").refusal


def test_edges_lie_on_both_sides_of_the_vendors_thresholds(cli):
    cli(f"{QUICK} --shapes edges")
    found = {tuple(row["params"]["shape"]): row.get("template", "refused")[5:] for row in rows()}
    expected = {
        (49, 120): "double_buffer",
        (49, 128): "multi_row",
        (49, 16320): "multi_row",
        (49, 16328): "single_buffer",
        (49, 15024): "multi_row",
        (49, 15018): "double_buffer",
        (49, 15026): "single_buffer",
        (49, 17744): "single_buffer",
        (49, 17745): "large_shape",
        (49, 5120): "single_row",
        (3, 4096): "multi_row",
        (4, 4096): "single_row",
        (384, 4096): "single_row",
        (385, 4096): "multi_row",
    }
    assert {shape: found.get(shape) for shape in expected} == expected
    awkward = {(0, 96), (47, 96), (48, 96), (49, 96), (49, 0), (49, 1), (49, 63), (49, 65)}
    assert {*awkward, (49, 20479), (49, 20480), (49, 20481)} <= found.keys()


def test_edges_use_the_chip_that_the_options_need(cli):
    cli(f"{QUICK} --shapes edges --mode perchannel")
    kinds = {row["template"].removeprefix("arch35_perchannel_") for row in rows()}
    assert kinds == {"arch35_empty", "full_load", "recompute", "split_m"}


def test_thresholds_are_found_between_grid_points_and_an_endless_one_is_cut_short():
    steps = thresholds(range(1, 10**6), lambda n: (n > 70_001) + (n > 70_002))
    assert list(steps) == [(70_001, 70_002), (70_002, 70_003)]
    assert len(list(thresholds(range(10**6), lambda n: n % 2))) == 6


def test_extreme_data_goes_only_where_the_first_input_has_rows_for_it():
    shapes = [(2, 64, 32), (8, 64, 32), (9, 64, 32)]  # m, k, n
    axis = ae.Axis(at=lambda n: {"shape": shapes[n]}, marks=[1])
    op = ae.find_operator("quant_matmul").replace(edges=lambda soc, tile: [axis])
    found = find_edges(op, ae.soc(), {}, [None], with_values=True)
    assert [entry["params"]["shape"] for entry in found if "data" in entry] == [[8, 64, 32]]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("hidden,Tokens\n7168,16\n", "each shape as [Tokens, hidden]"),
        ("16,7168\n#2,4x64\n", "line 2: taken as a comment"),
        ("shape,name\n16x7168,a\n#4x64,b\n", "line 3: taken as a comment"),
        ("name,shape\n# old,16x7168\n", "line 2: taken as a row"),
        ("Llama 7\nname,shape\na,16x7168\n", "line 1: taken as a title"),
        ('shape,note\n16x7168,"\n4x64,"\n', "quotes join lines 2 to 3"),
    ],
)
def test_a_sweep_says_how_it_read_what_was_in_doubt(cli, text, note):
    assert note in sweep_of(cli, text).err
    assert [row["params"]["shape"] for row in rows()] == SHAPES[:1]


def test_a_plain_table_draws_no_note(cli):
    assert sweep_of(cli, "name,tokens,hidden\n#1,16,7168\n").err == ""


def test_no_object_in_a_log_is_dropped_in_silence(cli):
    log = '[ RUN ] { "params": {"shape": [16, 7168]} }\n{"op": "arange", "params": {}}\n'
    assert "the lines of arange (1)" in sweep_of(cli, log, "log.jsonl").err
    assert [row["params"]["shape"] for row in rows()] == SHAPES[:1]
