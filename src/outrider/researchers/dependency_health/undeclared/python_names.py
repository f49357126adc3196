"""What Python's import names stand for. No installed package is looked at."""

import re
import sys

from outrider.index.manifests.records import python_name
from outrider.researchers.dependency_health.undeclared.common import words


def _table(rows: str) -> dict[str, list[str]]:
    return {key: values.split(",") for key, _, values in (row.partition(":") for row in rows.split())}


STANDARD = sys.stdlib_module_names | words(
    # Added or removed since Python 3.6.
    "annotationlib compression profiling tomllib zoneinfo graphlib aifc asynchat asyncore audioop binhex cgi cgitb "
    "chunk crypt distutils dummy_threading formatter imghdr imp lib2to3 macpath mailcap msilib nis nntplib ossaudiodev "
    "parser pipes smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau symbol telnetlib test uu xdrlib "
    # Python 2.
    "BaseHTTPServer ConfigParser Cookie HTMLParser Queue SimpleHTTPServer SocketServer StringIO Tkinter cPickle "
    "cStringIO commands cookielib exceptions htmlentitydefs httplib md5 sets thread urllib2 urlparse xmlrpclib"
)
# What the installer, the system or a host program supplies.
HOSTED = words(
    "setuptools pkg_resources pip wheel apt apt_pkg dbus gi rpm dnf bpy bmesh mathutils maya hou nuke unreal sublime "
    "sublime_plugin vim gdb lldb idaapi idc rospy rclpy js pyodide micropython machine board uwsgi odoo frappe qgis "
    "xbmc homeassistant ansible awsglue dbutils folder_paths comfy FreeCAD pcbnew"
)
# Import names, with the distributions that provide them where the names are not alike. The usual one is first.
DISTRIBUTIONS = _table("""
    yaml:pyyaml PIL:pillow,pillow-simd cv2:opencv-python,opencv sklearn:scikit-learn skimage:scikit-image
    skopt:scikit-optimize bs4:beautifulsoup4 dateutil:python-dateutil dotenv:python-dotenv jwt:pyjwt attr:attrs
    Crypto:pycryptodome,pycrypto Cryptodome:pycryptodomex OpenSSL:pyopenssl serial:pyserial usb:pyusb zmq:pyzmq
    git:gitpython github:pygithub fitz:pymupdf MySQLdb:mysqlclient,mysql-python docx:python-docx pptx:python-pptx
    magic:python-magic jose:python-jose nacl:pynacl dns:dnspython grpc:grpcio grpc_tools:grpcio-tools
    grpc_status:grpcio-status grpc_health:grpcio-health-checking grpc_reflection:grpcio-reflection bson:pymongo
    gridfs:pymongo mpl_toolkits:matplotlib pylab:matplotlib rest_framework:djangorestframework wx:wxpython
    corsheaders:django-cors-headers django_filters:django-filter googleapiclient:google-api-python-client
    apiclient:google-api-python-client Bio:biopython osgeo:gdal OpenGL:pyopengl socks:pysocks pywt:pywavelets
    websocket:websocket-client telegram:python-telegram-bot win32api:pywin32 win32con:pywin32 win32com:pywin32
    win32gui:pywin32 win32file:pywin32 pythoncom:pywin32 pywintypes:pywin32 AppKit:pyobjc Foundation:pyobjc
    Quartz:pyobjc past:future z3:z3-solver pkg_about:pkg-about speech_recognition:speechrecognition
    google:protobuf,googleapis,grpcio,firebase vertexai:google-cloud-aiplatform autogen:ag2 ruamel:ruamel-yaml
    tree:dm-tree pwn:pwntools elftools:pyelftools paddle:paddlepaddle community:python-louvain functorch:torch
""")
# Frameworks whose users are expected to import what they bring, for projects without a lock file.
BROUGHT_BY = _table("""
    flask:werkzeug,jinja2,click,itsdangerous,markupsafe,blinker fastapi:starlette,pydantic starlette:anyio
    pydantic:pydantic-core,typing-extensions,annotated-types pydantic-settings:pydantic,python-dotenv
    django:asgiref,sqlparse djangorestframework:django requests:urllib3,certifi,idna,charset-normalizer
    httpx:httpcore,anyio,certifi,idna boto3:botocore,s3transfer aioboto3:boto3 jinja2:markupsafe typer:click,rich
    rich:pygments,markdown-it-py textual:rich pandas:numpy,python-dateutil,pytz scipy:numpy
    matplotlib:numpy,pillow,cycler
    scikit-learn:numpy,scipy,joblib seaborn:matplotlib,pandas opencv-python:numpy opencv-python-headless:numpy
    torchvision:torch,numpy,pillow tensorflow:keras,numpy,protobuf jax:numpy,jaxlib celery:kombu,billiard
    transformers:huggingface-hub,tokenizers,safetensors,numpy,tqdm sentence-transformers:transformers,torch
    openai:httpx,pydantic anthropic:httpx,pydantic mcp:httpx,pydantic,starlette,uvicorn fastmcp:mcp litellm:openai
    langchain:langchain-core,langchain-text-splitters langgraph:langchain-core langchain-core:pydantic,langsmith
    langchain-openai:langchain-core,openai langchain-community:langchain sqlmodel:sqlalchemy,pydantic
    alembic:sqlalchemy,mako flask-sqlalchemy:sqlalchemy,flask flask-wtf:wtforms flask-migrate:alembic motor:pymongo
    aiohttp:yarl,multidict pytest:pluggy sphinx:docutils,pygments,jinja2 streamlit:pandas,altair ipython:traitlets
    gradio:fastapi,pandas,pillow dash:plotly,flask scrapy:twisted,itemadapter,parsel jsonschema:referencing
""")


def distribution_of(module: str) -> str:
    return DISTRIBUTIONS.get(module, [python_name(module)])[0]


def is_well_known(module: str) -> bool:
    """Whether the name of its distribution is known for sure."""
    name = python_name(module)
    return module in DISTRIBUTIONS or name in BROUGHT_BY or any(name in brought for brought in BROUGHT_BY.values())


def may_provide(distribution: str, module: str) -> bool:
    """Generous, since only installing it would tell: `python-x`, `pyx`, `x-py`, `x2`, or one of the namespace `x`."""
    if any(distribution.startswith(prefix) for prefix in DISTRIBUTIONS.get(module, ())):
        return True
    if distribution.startswith(("types-", "pytest-", "flake8-")) or distribution.endswith("-stubs"):
        return distribution == python_name(module)
    name, steps = python_name(module).replace("-", ""), distribution.split("-")
    runs = {"".join(steps[start:end]) for end in range(len(steps) + 1) for start in range(end)}
    return name in {*runs, *map(_stem, runs)} or _stem(name) == _stem("".join(steps))


def _stem(name: str) -> str:
    return re.sub(r"^(python|py|lib)|(python|py|lib|sdk|ai|client|io|api|s|\d+)$", "", name) or name
